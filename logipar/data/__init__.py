"""Tables, footage and the simulated ward."""
