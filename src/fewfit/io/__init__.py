"""Tables, instrument files, images and the model file."""
