format: 1
description: >-
  A 40ft high cube is picked from the fourth tier, 1.2 m higher than standard boxes would stand.
tags: [container]
extends: _pick.yaml
yard: {container: 40ft-hc, tier: 4}
