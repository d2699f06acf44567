"""Research with people: each plays with several hidden partners, and rates them."""
