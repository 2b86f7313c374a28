format: 1
description: >-
  A 45ft box has two holes near each corner. The spreader lands in the right ones.
tags: [container]
extends: _pick.yaml
yard: {container: 45ft}
