"""Files that hold credentials, and are never read into a prompt."""

from fnmatch import fnmatchcase
from pathlib import PurePath

ENV_TEMPLATES = (".env.example", ".env.sample", ".env.template")
_SECRET_NAME_PATTERNS = (
    *(".env*", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*service-account*.json"),
    *(f"*.{suffix}" for suffix in ("pem", "key", "p12", "pfx", "keystore", "jks", "tfstate")),
    *(f"secrets.{suffix}" for suffix in ("json", "yaml", "yml", "toml", "env", "ini")),
    *("credentials", "credentials.json", "kubeconfig"),
    *(".npmrc", ".netrc", ".git-credentials", ".pgpass", ".pypirc"),
)
_SECRET_PARENTS_AND_NAMES = ((".kube", "config"), (".docker", "config.json"))


def is_secret(path: PurePath) -> bool:
    name = path.name.lower()
    if name in ENV_TEMPLATES:
        return False
    return (
        (path.parent.name.lower(), name) in _SECRET_PARENTS_AND_NAMES
        or (name.startswith("id_") and path.suffix in ("", ".pub"))
        or any(fnmatchcase(name, pattern) for pattern in _SECRET_NAME_PATTERNS)
    )
