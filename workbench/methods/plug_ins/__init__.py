"""Users' own methods: what one declares, and fitting it. `document/plug_ins` finds them."""
