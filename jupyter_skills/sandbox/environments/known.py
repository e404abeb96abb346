"""Which package brings a module or a program. A name is never guessed: it may be a stranger's."""

import re
from collections.abc import Collection, Iterator

from packaging.utils import canonicalize_name

from jupyter_skills.sandbox.environments.files import DeclarationFiles, Replaced
from jupyter_skills.skill.model import Skill

_SAME_NAME = """
    aiohttp altair anndata anthropic arviz astropy bokeh boto3 chardet click cryptography dask
    defusedxml django duckdb fastapi feedparser flask folium geopandas graphviz gymnasium h5py
    html5lib httpx huggingface_hub imageio jax jinja2 joblib jsonschema keras lifelines lightgbm
    lightning litellm lxml markdown markitdown matplotlib mcp moviepy nbformat networkx nltk numba
    numpy openai openpyxl packaging pandas paramiko pdf2image pdfplumber pikepdf playwright plotly
    polars psutil psycopg pyarrow pydantic pydicom pydub pygments pymc pymongo pymupdf pypdf PyPDF2
    pypdfium2 pysam pytesseract pytest pytz qrcode rdkit redis regex reportlab requests rich scanpy
    scipy seaborn selenium shap shapely simpy spacy sqlalchemy statsmodels sympy tabulate tensorflow
    tiktoken toml tomli tomlkit torch torchvision tqdm transformers typer typing_extensions urllib3
    weasyprint websockets xarray xgboost xlrd xlsxwriter xmltodict yfinance zarr
"""
_PYTHON = {
    **{module: (canonicalize_name(module),) for module in _SAME_NAME.split()},
    "attr": ("attrs",),
    "Bio": ("biopython",),
    "bs4": ("beautifulsoup4",),
    "Crypto": ("pycryptodome",),
    "cv2": ("opencv-python-headless", "opencv-python", "opencv-contrib-python"),
    "dateutil": ("python-dateutil",),
    "docx": ("python-docx",),
    "dotenv": ("python-dotenv",),
    "fitz": ("pymupdf",),
    "git": ("gitpython",),
    "github": ("pygithub",),
    "googleapiclient": ("google-api-python-client",),
    "jwt": ("pyjwt",),
    "mpl_toolkits": ("matplotlib",),
    "OpenSSL": ("pyopenssl",),
    "pdfminer": ("pdfminer-six",),
    "PIL": ("pillow",),
    "pptx": ("python-pptx",),
    "psycopg2": ("psycopg2-binary",),
    "serial": ("pyserial",),
    "skimage": ("scikit-image",),
    "sklearn": ("scikit-learn",),
    "umap": ("umap-learn",),
    "yaml": ("pyyaml",),
}
_NPM_LISTED = """
    ajv axios chalk cheerio commander csv-parse d3 date-fns dayjs docx dotenv exceljs fs-extra glob
    js-yaml jsdom jszip lodash luxon marked mermaid papaparse pdf-lib pdfjs-dist playwright
    pptxgenjs puppeteer react react-dom sharp typescript uuid yaml yargs zod
"""
_NPM = frozenset(_NPM_LISTED.split())
PROGRAMS = {
    **{name: name for name in ("curl", "docker", "ffmpeg", "git", "jq", "make", "pandoc", "qpdf")},
    **{name: name for name in ("pdftk", "semgrep", "sqlite3", "unzip", "wget", "yq", "zip")},
    **dict.fromkeys(("convert", "magick", "montage"), "ImageMagick"),
    **dict.fromkeys(("libreoffice", "soffice"), "LibreOffice"),
    **dict.fromkeys(("node", "npm", "npx", "ts-node", "tsx"), "Node.js"),
    **dict.fromkeys(("pdffonts", "pdfimages", "pdfinfo", "pdftoppm", "pdftotext"), "Poppler"),
    **dict.fromkeys(("bibtex", "latexmk", "lualatex", "pdflatex", "xelatex"), "TeX Live"),
    "dot": "Graphviz",
    "ffprobe": "ffmpeg",
    "gh": "the GitHub CLI",
    "gs": "Ghostscript",
    "java": "Java",
    "rg": "ripgrep",
    "Rscript": "R",
    "tesseract": "Tesseract",
}
"""The software that brings each of the programs that skills often start."""
STARTED_BY = {"pdf2image": "pdftoppm", "pydub": "ffmpeg", "pytesseract": "tesseract"}
"""The program without which each of these modules does little."""

_ARGUMENTS = r"((?: +[^\s`#&|;]+)+)"
_PIP = re.compile(rf"\b(?:pip3? install|uv add|poetry add){_ARGUMENTS}")
_NPM_INSTALL = re.compile(rf"\b(?:npm (?:install|i)|(?:yarn|pnpm|bun) add){_ARGUMENTS}")
_UV_RUN = re.compile(r"\buv run (?:\\\r?\n|[^\n`#&|;])*")
_WITH = re.compile(r"""\s(?:--with[ =]|-w )\s*['"]?([^\s'"]+)""")
_NAME = re.compile(r"['\"]?((?:@[\w.-]+/)?[A-Za-z0-9](?:[\w.-]*\w)?)(?:$|[\[<>=~@'\",.)])")
_ELSEWHERE = re.compile(r" (?:-[ief]|--(?:extra-)?index|--find-links|--registry)\b")
_WITH_TEXT = (".md", ".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".txt")


def provider(module: str, packages: Collection[str]) -> str | None:
    """The one of these packages that brings a module, as far as names can tell."""
    own = canonicalize_name(module)
    names = (*_PYTHON.get(module, ()), own, f"py{own}", f"python-{own}", f"{own}-python")
    return next((name for name in names if name in packages), None)


def python_package(module: str, text: str) -> str | None:
    """The package for a module: one that a skill's `text` says to install, or a well-known one."""
    named = set(map(package_name, [*_to_install(_PIP, text), *packages_after_with(text)]))
    if module in _PYTHON:
        return next((name for name in _PYTHON[module] if name in named), _PYTHON[module][0])
    return provider(module, named)


def package_name(requirement: str) -> str:
    """The normalized name with which a requirement begins."""
    return canonicalize_name(re.split(r"[^\w.-]", requirement)[0])


def npm_package(name: str, text: str) -> str | None:
    """The name of an import, if a skill's `text` says to install it, or it is well known."""
    return name if name in _NPM or name in _to_install(_NPM_INSTALL, text) else None


def packages_after_with(text: str) -> list[str]:
    """What the `uv run --with` commands in a text ask for, unless from another index."""
    commands = (command for command in _UV_RUN.findall(text) if not _ELSEWHERE.search(command))
    lists = (words for command in commands for words in _WITH.findall(command))
    return [word for words in lists for word in re.split(r",(?=[A-Za-z][^\]]*(?:\[|$))", words)]


def text_of(skill: Skill, replaced: Replaced = None) -> str:
    """All that a skill says, in which `python_package` and `npm_package` look."""
    files = DeclarationFiles(skill, replaced)
    return "\n".join(files.glance(n) for n in sorted(files.names) if n.endswith(_WITH_TEXT))


def _to_install(command: re.Pattern[str], text: str) -> Iterator[str]:
    """The packages that such commands name. One from another index is another package."""
    for words in command.findall(text):
        if not _ELSEWHERE.search(words):
            yield from (found[1] for word in words.split() if (found := _NAME.match(word)))
