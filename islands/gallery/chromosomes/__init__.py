"""Genetic algorithms on haploid, diploid and polyploid chromosomes."""
