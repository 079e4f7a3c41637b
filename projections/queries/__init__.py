"""Questions about state that deciders and views share. Pure, like the folds."""
