extends: _base.yaml
description: With cameras, it lands gently on a container that is not where the job says.
tags: [smoke, cameras]
expect:
  corner_error_mm: {max: 15}
  touchdown_speed_mps: {max: 0.3}
  time_s: {max: 30}
