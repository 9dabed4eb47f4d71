"""The REST API, the camera page, and a worked example of a login that uses them."""
