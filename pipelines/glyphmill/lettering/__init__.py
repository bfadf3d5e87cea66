"""One line of text in one picture: its ink, erasing it, its style, typesetting, and checking its label."""
