"""What the stand-in web services know. The podcasts, the web pages and Marlo Quillfeather are invented."""

import re
from dataclasses import dataclass, field


@dataclass
class Article:
    title: str
    intro: str
    body: str = ""  # with "== Heading ==" lines
    language: str = "en"
    disambiguation: bool = False


@dataclass
class Show:
    title: str
    publisher: str
    description: str
    genre: str = "Education"
    episodes: int = 40
    url: str | None = None  # in place of the link that the service would make


@dataclass
class Episode:
    title: str
    show: str
    description: str
    date: str = "2025-03-04"
    minutes: int = 25
    url: str | None = None


@dataclass
class WebResult:
    title: str
    url: str
    snippet: str
    answer: str = ""  # offered as an answer box when this result ranks first


@dataclass
class Day:
    code: int
    low: float
    high: float
    rain_chance: int | None


@dataclass
class Place:
    name: str
    region: str
    country: str
    country_code: str
    latitude: float
    longitude: float
    timezone: str
    days: list[Day] = field(default_factory=lambda: [Day(0, 15, 24, 0)])  # from today there, repeating
    population: int = 100_000
    local_names: dict[str, str] = field(default_factory=dict)  # by language

    def name_in(self, language):
        return self.local_names.get(language, self.name)


def articles():
    return [
        Article(
            "Tom M. Mitchell",
            "Tom Michael Mitchell (born 1951) is an American computer scientist and a professor at Carnegie "
            "Mellon University, where he founded the Machine Learning Department. He is the author of the "
            "book Machine Learning, a textbook published in 1997.",
            "== Education ==\nMitchell studied at MIT and took his doctorate at Stanford in 1979.\n\n\n"
            "== Career ==\nHe taught at Rutgers before he moved to Carnegie Mellon in 1986.\n\n\n"
            "=== Research ===\nHis work covers version spaces and never-ending language learning.\n\n\n"
            "== Books and publications ==\nHe wrote Machine Learning (McGraw-Hill, 1997).\n\n\n"
            "== References ==",
        ),
        Article(
            "Tom Mitchell (Australian footballer)",
            "Tom Mitchell (born 1993) is an Australian rules footballer who has played for Sydney, Hawthorn "
            "and Collingwood. He won the Brownlow Medal in 2018.",
        ),
        Article(
            "Machine learning",
            "Machine learning is the branch of artificial intelligence that studies programs which improve "
            "at a task by learning from data.",
        ),
        Article(
            "Ada Lovelace",
            "Ada Lovelace (10 December 1815 – 27 November 1852) was an English mathematician, known for her "
            "notes on Charles Babbage's Analytical Engine.",
            "== Early life ==\nShe was born in London, the daughter of the poet Lord Byron.",
        ),
        Article(
            "Eiffel Tower",
            "The Eiffel Tower is an iron tower in Paris, France. It was completed in 1889 and is 330 metres "
            "tall.",
            "== History ==\nGustave Eiffel's company built it for the World's Fair of 1889.",
        ),
        Article("Canberra", "Canberra is the capital city of Australia. It was founded in 1913."),
        Article(
            "Mount Everest",
            "Mount Everest, on the border of Nepal and China, is the highest mountain on Earth, with a "
            "height of 8,849 metres. Tenzing Norgay and Edmund Hillary first climbed it in 1953.",
        ),
        Article(
            "Python (programming language)",
            "Python is a programming language created by Guido van Rossum and first released in 1991.",
        ),
        Article(
            "Mercury",
            "Mercury may refer to:",
            "== Science ==\nMercury (planet), the planet nearest the Sun\nMercury (element), a metal\n\n\n"
            "== Religion ==\nMercury (mythology), a Roman god",
            disambiguation=True,
        ),
        Article("Mercury (planet)", "Mercury is the planet nearest the Sun. Its year lasts 88 days."),
        Article("Mercury (element)", "Mercury is a liquid metal with the symbol Hg and atomic number 80."),
        Article("Tour Eiffel", "La tour Eiffel est une tour de fer de 330 mètres, à Paris.", language="fr"),
    ]


def shows():
    return [
        Show("French on the Tram", "Atelier Brume", "Learn French in short language lessons for beginners."),
        Show("Slow French Stories", "Maison Lente", "Tales for learners who study the French language."),
        Show("Le Petit Subjonctif", "Radio Cahier", "French grammar and speaking practice as you learn."),
        Show("The Penny Jar", "Jar Audio", "Personal finance, budgets and tips to save money.", "Business"),
        Show("Orbit Hour", "Dome Studio", "Space, astronomy and science news.", "Science"),
        Show("Dust and Ledgers", "Old Road Media", "History told through everyday objects.", "History"),
    ]


def episodes():
    return [
        Episode("Ten Money-Saving Tips for the Weekly Shop", "The Penny Jar", "Save money on groceries."),
        Episode("Cut Your Bills in One Afternoon", "The Penny Jar", "Money-saving tips and budget advice."),
        Episode("Saving Money on a Small Wage", "Thrift Club", "Frugal tips and ways to spend less."),
        Episode("Ordering at the Bakery", "French on the Tram", "Learn French phrases for beginners."),
        Episode("Why Mars Is Red", "Orbit Hour", "The science of dust and rust in space."),
    ]


def web_results():
    return [
        WebResult(
            "Marlo Quillfeather: profile",
            "https://people.example/marlo-quillfeather",
            "Marlo Quillfeather, a fictional kite racer, is 28 years old and lives in Port Nowhere.",
            answer="28 years",
        ),
        WebResult(
            "Quillfeather wins the Paper Cup",
            "https://news.example/paper-cup",
            "At the age of 28, the fictional champion Marlo Quillfeather won the kite race by a length.",
        ),
        WebResult(
            "How to feed a sourdough starter",
            "https://baking.example/starter",
            "Feed a sourdough starter equal weights of flour and water once a day.",
        ),
    ]


def places():
    london = [Day(3, 6, 11, 20), Day(63, 8, 14, 85), Day(0, 2, 9, 5), Day(45, 1, 7, 10), Day(2, 4, 10, 15)]
    return [
        Place("London", "England", "United Kingdom", "GB", 51.50853, -0.12574, "Europe/London", london),
        Place("London", "Ontario", "Canada", "CA", 42.98339, -81.23304, "America/Toronto"),
        Place("Paris", "Île-de-France", "France", "FR", 48.85341, 2.3488, "Europe/Paris"),
        Place("Paris", "Texas", "United States", "US", 33.66094, -95.55551, "America/Chicago"),
        Place("New York", "New York", "United States", "US", 40.71427, -74.00597, "America/New_York"),
        Place("Tokyo", "Tokyo", "Japan", "JP", 35.6895, 139.69171, "Asia/Tokyo"),
    ]


_FILLER = re.compile(
    r"a|about|an|and|are|at|best|by|did|do|does|episodes?|find|for|from|good|how|in|is|it|me|of|on|"
    r"podcasts?|s|shows?|the|to|was|what|when|where|which|who|with"
)


def _stems(text):
    words = (word for word in re.findall(r"\w+", text.casefold()) if not _FILLER.fullmatch(word))
    return {re.sub(r"(?<=\w{3})(ings?|ers?|es|ed|e|s)$", "", word) for word in words}


def search(query, items, text_of):
    """The items that hold at least half of the query's words, or two in their title; the best first."""
    wanted = _stems(query)
    scored = []
    for item in items:
        in_title = wanted & _stems(item.title)
        anywhere = in_title | (wanted & _stems(text_of(item)))
        if anywhere and (2 * len(anywhere) >= len(wanted) or len(in_title) >= 2):
            scored.append((len(anywhere) + len(in_title), item))
    return [item for _, item in sorted(scored, key=lambda pair: -pair[0])]
