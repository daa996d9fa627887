"""Models at Amazon Bedrock, Google's Vertex AI and Azure, through their makers' SDKs.

Each cloud hosts models of several makers, so a model's name chooses the protocol. Without an
API key, the cloud's own library finds the credentials and refreshes them.
"""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar

from chesseval.core.errors import UsageError
from chesseval.core.messages import Feature
from chesseval.core.spec import ModelSpec, claude_version
from chesseval.providers.anthropic import Messages
from chesseval.providers.fields import Json
from chesseval.providers.google import Gemini
from chesseval.providers.openai import Responses
from chesseval.providers.remote import Remote

FIRST_ADAPTIVE_CLAUDE = (4, 6)
GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
AZURE_SCOPE = "https://cognitiveservices.azure.com/.default"


class CloudClaude(Messages):
    """Claude at a cloud. These have no Models API, so its name says what it accepts."""

    async def model_info(self) -> Json:
        version = claude_version(self.spec.model) or FIRST_ADAPTIVE_CLAUDE
        supported = {"supported": version >= FIRST_ADAPTIVE_CLAUDE}
        return {
            "capabilities": {"effort": supported, "thinking": {"types": {"adaptive": supported}}}
        }


class Bedrock(Remote):
    """``bedrock/MODEL``: Claude, or an ``openai.`` model."""

    keys: ClassVar[Mapping[str, Any]] = {**Remote.keys, "region": str, "profile": str}
    key_envs = ("AWS_BEARER_TOKEN_BEDROCK",)
    price_list = "aws"

    def __new__(cls, spec: ModelSpec) -> "Bedrock":
        if "openai." in spec.model:
            return super().__new__(BedrockOpenAI)
        # The ARN of an inference profile does not say whose model it is.
        if "." in spec.model and not re.search("anthropic|claude|^arn:", spec.model):
            raise UsageError(
                "only Anthropic's and OpenAI's models at Bedrock can be called: "
                "for others, try compat/ with base_url="
            )
        return super().__new__(BedrockClaude)

    def check(self) -> None:
        _ = self._aws, self.region  # Each raises if it is not to be had.
        super().check()

    def finds_credentials(self) -> bool:
        from botocore.exceptions import BotoCoreError

        try:
            if self._aws.get_credentials() is not None:
                return True
        except BotoCoreError as error:
            raise UsageError(
                f"cannot get AWS credentials: {error}. "
                "Set AWS_BEARER_TOKEN_BEDROCK, or give profile="
            ) from None
        raise UsageError("no AWS credentials: give profile=, or set AWS_BEARER_TOKEN_BEDROCK")

    @cached_property
    def region(self) -> str:
        given = self.options.get("region") or _first_set("AWS_REGION", "AWS_DEFAULT_REGION")
        region = given or self._aws.region_name
        if not region:
            raise UsageError("no AWS region: give region=, or set AWS_REGION")
        return _checked_region(region)

    @cached_property
    def _aws(self) -> Any:
        boto3 = _from_extra("boto3", "bedrock")
        from botocore.exceptions import BotoCoreError

        try:
            return boto3.Session(profile_name=self.options.get("profile"))
        except BotoCoreError as error:
            raise UsageError(str(error)) from None


class BedrockClaude(Bedrock, CloudClaude):
    """Claude at Bedrock."""

    url_env = "ANTHROPIC_BEDROCK_BASE_URL"
    features = Messages.features - {Feature.HOSTED_CODE}

    def usual_url(self) -> str:
        return f"https://bedrock-runtime.{self.region}.amazonaws.com"

    def connect(self, sdk: Any, **options: Any) -> Any:
        access = (
            {"api_key": self.secret}
            if self.secret
            else {"aws_profile": self.options.get("profile")}
        )
        return sdk.AsyncAnthropicBedrock(aws_region=self.region, **access, **options)


class BedrockOpenAI(Bedrock, Responses):
    """An OpenAI model at Bedrock."""

    url_env = "AWS_BEDROCK_BASE_URL"
    features = Responses.features - {Feature.HOSTED_CODE}

    def usual_url(self) -> str:
        return f"https://bedrock-mantle.{self.region}.api.aws/openai/v1"

    def connect(self, sdk: Any, **options: Any) -> Any:
        from openai.providers import bedrock

        profile = None if self.secret else self.options.get("profile")
        host = bedrock(
            region=self.region, base_url=self.url, api_key=self.secret or None, profile=profile
        )
        return sdk.AsyncOpenAI(provider=host, **options)


class Vertex(Remote):
    """``vertex/MODEL``: Claude or Gemini. ``api_key_env`` may name an access token."""

    keys: ClassVar[Mapping[str, Any]] = {**Remote.keys, "region": str, "project": str}
    price_list = "google"

    def __new__(cls, spec: ModelSpec) -> "Vertex":
        return super().__new__(VertexClaude if "claude" in spec.model else VertexGemini)

    def check(self) -> None:
        super().check()
        _ = self.login  # It raises if it is not to be had.

    @property
    def region(self) -> str:
        given = self.options.get("region") or _first_set("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION")
        return _checked_region(given or "global")

    def usual_url(self) -> str:
        if self.region == "global":
            return "https://aiplatform.googleapis.com"
        if self.region in ("us", "eu"):
            return f"https://aiplatform.{self.region}.rep.googleapis.com"
        return f"https://{self.region}-aiplatform.googleapis.com"

    @cached_property
    def login(self) -> tuple[Any, str]:
        """The credentials and the project."""
        from google.auth import default, exceptions
        from google.oauth2.credentials import Credentials

        try:
            credentials, own_project = (
                (Credentials(self.secret), None) if self.secret else default([GOOGLE_SCOPE])
            )
        except exceptions.GoogleAuthError as error:
            remedy = "run `gcloud auth application-default login`"
            raise UsageError(f"no Google credentials: {remedy} ({error})") from None
        variables = "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"
        project = self.options.get("project") or _first_set(*variables) or own_project
        if not project:
            raise UsageError("no Google Cloud project: give project=, or set GOOGLE_CLOUD_PROJECT")
        return credentials, project


class VertexClaude(Vertex, CloudClaude):
    """Claude at Vertex AI."""

    url_env = "ANTHROPIC_VERTEX_BASE_URL"
    features = Messages.features - {Feature.HOSTED_CODE}

    def connect(self, sdk: Any, **options: Any) -> Any:
        credentials, project = self.login
        options["base_url"] = self.url.removesuffix("/v1") + "/v1"
        return sdk.AsyncAnthropicVertex(
            region=self.region, project_id=project, credentials=credentials, **options
        )


class VertexGemini(Vertex, Gemini):
    """Gemini at Vertex AI."""

    url_env = "GOOGLE_VERTEX_BASE_URL"

    def connect(self, sdk: Any, **http_options: Any) -> Any:
        credentials, project = self.login
        return sdk.Client(
            vertexai=True,
            credentials=credentials,
            project=project,
            location=self.region,
            http_options=http_options,
        )


class Azure(Remote):
    """``azure/DEPLOYMENT``: an OpenAI model, or Claude at Foundry if its name says so."""

    keys: ClassVar[Mapping[str, Any]] = {**Remote.keys, "api_version": str}
    price_list = "azure"

    def __new__(cls, spec: ModelSpec) -> "Azure":
        return super().__new__(AzureClaude if "claude" in spec.model.lower() else AzureOpenAI)

    def usual_url(self) -> str:
        raise UsageError(f"needs the resource's address: give base_url=, or set {self.url_env}")

    def finds_credentials(self) -> bool:
        try:
            return bool(self._entra)
        except UsageError as error:
            raise UsageError(f"no API key: set {self.key_envs[0]}. Entra ID {error}") from None

    @property
    def access(self) -> Json:
        """The SDKs' arguments for a key, or else for tokens from Microsoft Entra ID."""
        return {"api_key": self.secret} if self.secret else {"azure_ad_token_provider": self._entra}

    @cached_property
    def _entra(self) -> Callable[[], Awaitable[str]]:
        identity = _from_extra("azure.identity", "azure")
        fetch = identity.get_bearer_token_provider(identity.DefaultAzureCredential(), AZURE_SCOPE)
        one_at_a_time = asyncio.Lock()  # The first call fetches a token, and the others reuse it.

        async def token() -> str:
            async with one_at_a_time:
                return str(await asyncio.to_thread(fetch))

        return token


class AzureOpenAI(Azure, Responses):
    """An OpenAI model at Azure."""

    url_env = "AZURE_OPENAI_ENDPOINT"
    key_envs = ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")

    def connect(self, sdk: Any, **options: Any) -> Any:
        version = self.options.get("api_version") or _first_set("OPENAI_API_VERSION") or "v1"
        is_dated = version[0].isdigit()
        url = re.sub(r"(/openai(/v1)?)?$", "", self.url) + ("/openai" if is_dated else "/openai/v1")
        is_token = self.key_env == "AZURE_OPENAI_AD_TOKEN"
        access = {"azure_ad_token": self.secret} if is_token else self.access
        return sdk.AsyncAzureOpenAI(base_url=url, api_version=version, **access, **options)


class AzureClaude(Azure, CloudClaude):
    """Claude at Azure's Foundry."""

    url_env = "ANTHROPIC_FOUNDRY_BASE_URL"
    key_envs = ("ANTHROPIC_FOUNDRY_API_KEY",)
    unsendable = (*CloudClaude.unsendable, "api_version")

    def connect(self, sdk: Any, **options: Any) -> Any:
        options["base_url"] = self.url.removesuffix("/anthropic") + "/anthropic"
        return sdk.AsyncAnthropicFoundry(**self.access, **options)


def _first_set(*variables: str) -> str | None:
    return next(filter(None, map(os.environ.get, variables)), None)


def _checked_region(region: str) -> str:
    if not re.fullmatch(r"[a-z0-9-]+", region):  # It becomes part of a host's name.
        raise UsageError("region takes a name such as us-east-1")
    return region


def _from_extra(module: str, extra: str) -> Any:
    """Import a module that one of chesseval's extras installs, or say how to get it."""
    try:
        return import_module(module)
    except ImportError:
        raise UsageError(f'needs an extra: pip install ".[{extra}]" in a clone') from None
