_target_: islands.algorithms.swarm.Swarm
constriction: 0.7298
own_pull: 2.05
social_pull: 2.05
neighbours: 2
top_speed: 0.5
