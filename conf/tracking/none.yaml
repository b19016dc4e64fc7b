_target_: islands.tracking.settings.Untracked
