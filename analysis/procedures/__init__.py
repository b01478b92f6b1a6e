"""The menu entries of `registry`, in a folder for each menu. None imports another."""
