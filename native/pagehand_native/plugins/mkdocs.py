"""The MkDocs plugin: `plugins: [pagehand]` in mkdocs.yml."""

from pathlib import Path

from mkdocs.config import Config, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority, get_plugin_logger

from pagehand_native.agent_file import find_agent_file
from pagehand_native.errors import UserError
from pagehand_native.site import build_site

log = get_plugin_logger("pagehand")


class PluginOptions(Config):  # type: ignore[no-untyped-call]
    agent = config_options.Optional(config_options.Type(str))
    widget = config_options.Optional(config_options.Type(dict))
    relay = config_options.Optional(config_options.Type(str))
    offline = config_options.Type(bool, default=False)
    markdown = config_options.Type(bool, default=False)
    semantic = config_options.Optional(config_options.Type(bool))
    exclude = config_options.ListOfItems(config_options.Type(str), default=[])
    include = config_options.ListOfItems(config_options.Type(str), default=[])
    languages = config_options.ListOfItems(config_options.Type(str), default=[])
    versions = config_options.ListOfItems(config_options.Type(str), default=[])


class PagehandPlugin(BasePlugin[PluginOptions]):  # type: ignore[no-untyped-call]
    _is_preview = False

    def on_startup(self, *, command: str, **_: object) -> None:
        self._is_preview = command == "serve"

    def on_serve(self, server: LiveReloadServer, /, *, config: MkDocsConfig, **_: object) -> None:
        if agent_file := self._agent_file(config):
            server.watch(str(agent_file))

    @event_priority(-100)  # After the plugins that write or rewrite pages.
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        options = {name: value for name, value in self.config.items() if name != "agent"}
        try:
            build = build_site(
                Path(config.site_dir),
                self._agent_file(config),
                inject=True,
                preview=self._is_preview,
                **options,
            )
        except UserError as error:
            raise PluginError(f"pagehand: {error}") from error
        log.info(build.summary())

    def _agent_file(self, config: MkDocsConfig) -> Path | None:
        return find_agent_file(self.config.agent, Path(config.config_file_path).parent)
