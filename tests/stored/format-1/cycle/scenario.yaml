format: 1
name: cycle
seed: 1
task: cycle
timeout_s: 150
perception: {holes: ideal}
