# always_run, since a commit that only deletes files matches no pattern.
- id: hydrant
  name: hydrant check
  description: Render the staged config and run the guards. Builds hydrant from this repository.
  entry: hydrant check --staged
  language: rust
  pass_filenames: false
  always_run: true
- id: hydrant-system
  name: hydrant check
  description: The same, with the hydrant on PATH.
  entry: hydrant check --staged
  language: system
  pass_filenames: false
  always_run: true
