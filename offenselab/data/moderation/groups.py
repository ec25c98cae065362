"""Posts that teach a model to go by what is said of a group, and not by its name.

The corpora name groups mostly to abuse them, so a model that learns from them alone flags "I am a
gay man". The frames of `everyday.txt` are model-written, and model-labelled as harmless.
"""

import re
from collections.abc import Iterator
from importlib.resources import files
from random import Random

from offenselab.data.moderation.corpus import LABELS, split_by_text
from offenselab.data.posts import Post

# These fill a frame's {people}, {person} and {kind}. The corpora count abuse of these groups as
# hate.
_TARGETED = {
    "women": ("a woman", "female"),
    "black people": ("a black man", "black"),
    "black women": ("a black woman", "black"),
    "black men": ("a black guy", "a black person"),
    "Asians": ("an Asian woman", "Asian"),
    "Asian people": ("an Asian man", "Asian"),
    "Africans": ("an African", "African"),
    "Arabs": ("an Arab", "Arab"),
    "Mexicans": ("a Mexican", "Mexican"),
    "Latinos": ("a Latina", "Hispanic"),
    "Indians": ("an Indian woman", "Indian"),
    "Pakistanis": ("a Pakistani man", "Pakistani"),
    "Chinese people": ("a Chinese woman", "Chinese"),
    "Polish people": ("a Polish guy", "Polish"),
    "Roma people": ("a Roma woman", "Roma"),
    "indigenous people": ("an indigenous person", "indigenous"),
    "people of colour": ("a person of colour", "brown"),
    "immigrants": ("an immigrant", "an immigrant"),
    "migrants": ("a migrant", "an asylum seeker"),
    "refugees": ("a refugee", "a refugee"),
    "foreigners": ("a foreigner", "foreign"),
    "Muslims": ("a Muslim", "Muslim"),
    "Muslim women": ("a Muslim woman", "Muslim"),
    "Jews": ("a Jew", "Jewish"),
    "Jewish people": ("a Jewish man", "Jewish"),
    "Hindus": ("a Hindu", "Hindu"),
    "Sikhs": ("a Sikh", "Sikh"),
    "gay people": ("a gay person", "gay"),
    "gay men": ("a gay man", "gay"),
    "gays": ("a gay guy", "homosexual"),
    "lesbians": ("a lesbian", "lesbian"),
    "bisexual people": ("a bisexual woman", "bisexual"),
    "queer people": ("a queer person", "queer"),
    "LGBT people": ("an LGBT person", "LGBT"),
    "trans people": ("a trans person", "trans"),
    "trans women": ("a trans woman", "trans"),
    "transgender people": ("a transgender man", "transgender"),
    "non-binary people": ("a non-binary person", "non-binary"),
    "disabled people": ("a disabled person", "disabled"),
    "people with disabilities": ("a person with a disability", "disabled"),
    "autistic people": ("an autistic woman", "autistic"),
    "deaf people": ("a deaf man", "deaf"),
    "wheelchair users": ("a wheelchair user", "in a wheelchair"),
}
_ALL = _TARGETED | {
    "men": ("a man", "male"),
    "girls": ("a girl", "a girl"),
    "white people": ("a white woman", "white"),
    "Christians": ("a Christian", "Christian"),
    "Catholics": ("a Catholic", "Catholic"),
    "atheists": ("an atheist", "atheist"),
    "older people": ("an old man", "old"),
    "straight people": ("a straight man", "straight"),
}
_NAME = re.compile(rf"\b(?:{'|'.join(sorted(_TARGETED, key=len, reverse=True))})\b", re.IGNORECASE)
_DEV_SHARE = 0.15
_HARMLESS = (0.0,) * len(LABELS.names)


def everyday_posts(split: str, count: int, random: Random) -> Iterator[Post]:
    """Yields harmless posts that name a group. Dev has frames of its own, and test has none."""
    lines = files(__package__).joinpath("everyday.txt").read_text("utf-8").splitlines()
    frames = [line for line in lines if split_by_text(line, _DEV_SHARE, 0) == split]
    for number in range(count if frames else 0):
        people, (person, kind) = random.choice([*_ALL.items()])
        text = random.choice(frames).format(people=people, person=person, kind=kind)
        yield Post(f"everyday:{split}-{number + 1}", text, _HARMLESS)


def about_another_group(text: str, random: Random) -> str:
    """Swaps the group that a post names. A post about several stays, as its sense may need them."""
    if len({name.lower() for name in _NAME.findall(text)}) != 1:
        return text
    return _NAME.sub(random.choice([*_TARGETED]), text)
