format: 1
description: >-
  Trucks, cones, poles and dust are not taken for people: the guard never stops the crane.
tags: [guard]
extends: _pick.yaml
perception: {people: hog}
traffic: {trucks: 4, cones: 8, poles: 5, dust: 2}
expect:
  time_s: {max: 24}
  guard_stops: {max: 0}
