"""The operator's settings. Each field's alias is its environment variable; .env.example explains them."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

BUILTIN_MODEL = "builtin"
DEFAULT_MODEL = "gpt-6-luna"


def address(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(
                f"give a full address that starts with {' or '.join(s + '://' for s in schemes)}"
            )
        return url

    return AfterValidator(check)


def _split_list(value: Any) -> Any:
    return tuple(value.replace(",", " ").split()) if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _check_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("give a time zone such as Europe/London or UTC") from None


def _default_data_dir() -> Path:
    import platformdirs

    return platformdirs.user_data_path("threadhand", appauthor=False)


def _variable(field: str) -> str:
    return f"THREADHAND_{field.upper()}"


Url = Annotated[str, address("http", "https")]
Listed = BeforeValidator(_split_list)
Names = Annotated[tuple[str, ...], Listed]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
AnyCase = BeforeValidator(_lower)
Positive = Annotated[int, Field(gt=0)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Settings(BaseModel):
    """Each platform adds its own in a subclass."""

    model_config = ConfigDict(
        frozen=True, alias_generator=_variable, populate_by_name=True, extra="forbid", defer_build=True
    )

    # The model
    openai_api_key: SecretStr | None = Field(None, alias="OPENAI_API_KEY")
    openai_base_url: Url | None = Field(None, alias="OPENAI_BASE_URL")
    model: str | None = None
    model_api: Annotated[Literal["chat", "responses"] | None, AnyCase] = None
    builtin_model: str | None = None
    context_tokens: Annotated[int, Field(ge=1024)] | None = None
    max_output_tokens: Positive = 8192
    model_stall_seconds: Seconds = 120
    small_model: bool | None = None
    word_problem_programs: bool | None = None
    price_input: Price | None = None
    price_output: Price | None = None
    fallback_model: str | None = None
    fallback_base_url: Url | None = None
    fallback_api_key: SecretStr | None = None
    fallback_context_tokens: Annotated[int, Field(ge=1024)] | None = None
    fallback_price_input: Price | None = None
    fallback_price_output: Price | None = None

    # Documents
    embedding_model: str | None = None
    embedding_base_url: Url | None = None
    embedding_api_key: SecretStr | None = None
    docs_coverage: Annotated[float, Field(gt=0, le=1)] = 0.42

    # Redis
    redis_url: SecretStr | None = Field(None, alias="REDIS_URL")
    data_dir: UserPath = Field(default_factory=_default_data_dir)

    # Who may do what, and each channel's defaults
    admins: Names = ()
    allowed_workspaces: Names = ()
    allowed_models: Names = ()
    allowed_tools: Names = ()
    timezone: Annotated[str, AfterValidator(_check_zone)] = "UTC"
    retention_days: Annotated[int, Field(gt=0, le=3650)] = 90
    questions_per_minute: Annotated[int, Field(ge=0)] = 20

    # Tools
    contact: str | None = None
    listen_api_key: SecretStr | None = Field(None, alias="LISTEN_API_KEY")
    serpapi_api_key: SecretStr | None = Field(None, alias="SERPAPI_API_KEY")
    brave_api_key: SecretStr | None = Field(None, alias="BRAVE_API_KEY")
    searxng_url: Url | None = Field(None, alias="SEARXNG_URL")
    open_meteo_api_key: SecretStr | None = Field(None, alias="OPEN_METEO_API_KEY")
    allowed_hosts: Names = ()
    tools_dir: UserPath | None = None
    config: UserPath | None = None

    # The process
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8080
    lease_seconds: Annotated[float, Field(ge=0.5, le=3600)] = 30
    turn_seconds: Seconds | None = None
    approval_seconds: Annotated[float, Field(gt=0, le=86_400)] = 900
    drain_seconds: Annotated[float, Field(ge=0)] = 8
    concurrency: Positive = 2000
    inbox_limit: Positive = 2500
    person_files_mb: Positive = 100
    workspace_files_mb: Positive = 1000
    log_level: Annotated[Literal["debug", "info", "warning", "error"] | None, AnyCase] = None
    log_format: Annotated[Literal["json", "text"] | None, AnyCase] = None

    # Addresses, for proxies, mirrors and tests
    wikipedia_url: Url = "https://{language}.wikipedia.org/w/api.php"
    itunes_url: Url = "https://itunes.apple.com/search"
    listennotes_url: Url = "https://listen-api.listennotes.com/api/v2/search"
    serpapi_url: Url = "https://serpapi.com/search.json"
    brave_url: Url = "https://api.search.brave.com/res/v1/web/search"
    geocoding_url: Url | None = None
    weather_url: Url | None = None

    @property
    def has_model_server(self) -> bool:
        return bool(self.openai_api_key or self.openai_base_url)

    @property
    def model_name(self) -> str:
        return self.model or (DEFAULT_MODEL if self.has_model_server else BUILTIN_MODEL)
