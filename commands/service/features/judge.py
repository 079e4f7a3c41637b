from commands.feature import Feature
from commands.runtime import Runtime


def feature(runtime: Runtime) -> Feature:
    return Feature()
