"""The repository's URLs, from the environment variables that GitHub Actions sets."""

import os
from dataclasses import dataclass
from urllib.parse import quote

BRANCH = "student-notebooks"  # the workflow pushes the generated notebooks there


@dataclass(frozen=True)
class Repository:
    server: str
    name: str

    @property
    def url(self) -> str:
        return f"{self.server}/{self.name}"

    def build_file_url(self, name: str) -> str:
        """Return the URL that downloads a file of the student distribution."""
        return f"{self.url}/raw/{BRANCH}/{quote(name)}"

    def build_launch_urls(self, notebook_name: str) -> dict[str, str]:
        """Return the URL that opens the student notebook, keyed by service name."""
        path = f"{BRANCH}?urlpath=lab/tree/{quote(notebook_name)}"
        if self.server != "https://github.com":  # Colab supports only github.com
            return {"Binder": f"https://mybinder.org/v2/git/{quote(self.url, safe='')}/{path}"}
        blob_path = f"{self.name}/blob/{BRANCH}/{quote(notebook_name)}"
        return {
            "Colab": f"https://colab.research.google.com/github/{blob_path}",
            "Binder": f"https://mybinder.org/v2/gh/{self.name}/{path}",
        }


def read_repository_from_environment() -> Repository | None:
    server, name = os.getenv("GITHUB_SERVER_URL"), os.getenv("GITHUB_REPOSITORY")
    if not server or not name:
        return None
    return Repository(server.rstrip("/"), name)
