_target_: islands.runtime.settings.OnRay
address: null
cpus: null
actors: null
