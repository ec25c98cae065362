"""Each module describes one corpus: its files, its reader and its splits."""
