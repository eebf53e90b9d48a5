"""Who caused an edit, and what becomes of it. Nothing here touches files, git, the clock or the environment."""
