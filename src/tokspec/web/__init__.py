"""The lab: server speaks HTTP, answers holds what the page may ask, example what it opens on."""
