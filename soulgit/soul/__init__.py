"""The soul as a value. Nothing here touches files, git, the clock or the environment."""
