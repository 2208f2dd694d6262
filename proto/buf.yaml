version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  ignore:
    # The Open Inference Protocol fixes these names.
    - inference
