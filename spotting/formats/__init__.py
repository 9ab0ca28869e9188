"""Label, result, image and video files."""
