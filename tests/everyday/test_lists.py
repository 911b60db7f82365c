import pytest

from surfaces.lists.surface import ListsSurface


@pytest.fixture
def home(household):
    return household(surfaces=[ListsSurface])


def items(home, name="shopping"):
    return home.cell.get(f"world/lists/list/{name}")


@pytest.mark.parametrize(
    ("said", "name", "added"),
    [
        (
            "Nora, add milk, eggs, and bread to my shopping list, please.",
            "shopping",
            ["milk", "eggs", "bread"],
        ),
        (
            "put mac and cheese and 2% milk on the grocery list",
            "shopping",
            ["mac and cheese", "2% milk"],
        ),
        ("add to the list some crème fraîche", "shopping", ["crème fraîche"]),
        ("add timer batteries to my shopping list", "shopping", ["timer batteries"]),
        ("add wash and dry the car to my to-do list", "to-do", ["wash and dry the car"]),
        ("put go to the bank at 5 on my todo list", "to-do", ["go to the bank at 5"]),
        ("stick socks on the Packing List", "packing", ["socks"]),
    ],
)
def test_adding(home, said, name, added):
    assert home.say(said).startswith("Added ")
    assert items(home, name) == added


def test_reading_and_duplicates(home):
    assert home.say("what's on my shopping list?") == "Your shopping list is empty."
    home.say("add milk to the shopping list")
    assert home.say("add Milk and tea") == "Added tea to your shopping list. It already has Milk."
    assert home.say("what do we need to buy") == "Your shopping list has 2 items: milk and tea."
    assert home.say("is coffee on the list?") == "No, your shopping list has no coffee."


def test_removing_never_guesses_between_two(home):
    home.say("add oat milk, goat milk and apples to the shopping list")
    assert home.say("take milk off the list") == "Which one: oat milk or goat milk?"
    home.say("goat milk")
    home.say("cross off the apple")
    assert home.say("remove tea from the list") == "Your shopping list has no tea."
    assert items(home) == ["oat milk"]


def test_clearing_can_be_undone(home):
    home.say("add tea and jam to the shopping list")
    home.say("clear the shopping list")
    assert items(home) == []
    home.say("undo that")
    assert items(home) == ["tea", "jam"]


def test_a_remark_changes_nothing_without_a_yes(home):
    assert home.say("we're out of coffee") == "Shall I put coffee on your shopping list?"
    assert items(home) is None
    home.say("yes")
    assert items(home) == ["coffee"]


def test_a_full_list_says_so_and_keeps_what_it_has(home):
    many = [f"thing {n}" for n in range(1_000)]
    home.loop.run_until_complete(home.surfaces["lists"].add(many))
    assert "1,000 items at most" in home.say("add tea to the shopping list")
    assert items(home) == many
