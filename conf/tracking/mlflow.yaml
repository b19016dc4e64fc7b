_target_: islands.tracking.settings.Tracked
uri: null
experiment: null
