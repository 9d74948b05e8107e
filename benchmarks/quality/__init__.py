"""Search quality of tunad's samplers and of other optimisers, at equal numbers of trials."""
