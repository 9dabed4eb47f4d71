"""The command line: parse, call, print. Commands import what they need when they run, to start fast."""
