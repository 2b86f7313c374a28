format: 1
description: >-
  In 1 m of visibility no hole can be seen from the safe height. The crane does not go lower to
  look, nor land by the job's position.
tags: [fog, hold]
extends: _hold.yaml
weather: {visibility_m: 1}
