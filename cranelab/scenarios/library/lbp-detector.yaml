format: 1
description: >-
  The LBP cascade lands the spreader as well as the default YOLO detector does.
tags: [cameras]
extends: _pick.yaml
perception: {holes: lbp}
