"""Starts and ends the engine. Sessions need this; `ge.load` does not."""

from ge import _native, _options

__all__ = ["GeApi"]


class GeApi:
    """GEInitialize and GEFinalize."""

    @staticmethod
    def ge_initialize(options: _options.Options | None = None) -> None:
        """The options become the defaults of later sessions. A second call changes nothing."""
        _native.initialize(_options.as_text(options))
        _options.pass_on_warnings()

    @staticmethod
    def ge_finalize() -> None:
        """Ends every session. Graphs and tensors stay valid."""
        _native.finalize()
