"""The picture of an episode: its panes, the side panel, and what is laid over them."""
