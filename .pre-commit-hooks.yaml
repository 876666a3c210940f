- id: gitmem-team-check
  name: Check the team's memory
  description: Fails on a secret or an unreadable file in .gitmem/memory/, or on a memory whose code is gone.
  entry: gitmem team check
  language: python
  pass_filenames: false
  always_run: true # a change to any file may remove the code that a memory is about
  stages: [pre-commit]
  verbose: true # or the warnings, such as of a file that has moved, would not be shown
