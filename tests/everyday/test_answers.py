import pytest

from tests.support.everyday import Everyday


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with Everyday(tmp_path_factory.mktemp("home")) as household:
        yield household


@pytest.mark.parametrize(
    ("said", "answer"),
    {
        "what time is it?": "It's 9:00 PM.",
        "what's the date today": "It's Monday, January 6, 2031.",
        "what's tomorrow's date": "That is Tuesday, January 7, 2031.",
        "what day was it three days ago": "That was Friday, January 3, 2031.",
        "how many days until March 3rd": "56 days, until Monday, March 3, 2031.",
        "what day is Christmas": "That is Thursday, December 25, 2031.",
        "what time is it in Narnia": "I don't know the time zone of Narnia. Try a capital city.",
        "what's twelve times seven": "That's 84.",
        "2+2*3": "That's 8.",
        "what is (2+3)*4": "That's 20.",
        "10-3": "That's 7.",
        "what's 0.1 plus 0.2": "That's 0.3.",
        "subtract 8 from 5": "That's minus 3.",
        "what's 15% of 80": "That's 12.",
        "ten divided by three": "That's about 3.33333.",
        "the square root of 144": "That's 12.",
        "three and a half times 2.5 million": "That's 8,750,000.",
        "5 divided by 0": "Nothing can be divided by zero.",
        "9^9^9": "That number is too big for me to say.",
        "square root of minus four": "That has no real answer.",
        "convert 5 miles to km": "5 miles is about 8.047 kilometres.",
        "how many ounces in a cup": "1 US cup is 8 fluid ounces.",
        "how many feet are there in a mile": "1 mile is 5,280 feet.",
        "-40°C in F": "Minus 40 degrees Celsius is minus 40 degrees Fahrenheit.",
        "five feet ten in centimeters": "5 feet 10 inches is 177.8 centimetres.",
        "how many grams in half a pound": "0.5 pounds is about 226.8 grams.",
        "how many cups of flour is 200 grams": "I can't turn a weight into a volume.",
    }.items(),
)
def test_answer(home, said, answer):
    assert home.say(said) == answer
