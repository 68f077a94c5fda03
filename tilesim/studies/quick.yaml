# The cases of `tilesim validate --quick`, which the tests run: cheap ones, spread over suites and families.
[]
