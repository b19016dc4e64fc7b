_target_: islands.runtime.settings.InProcess
