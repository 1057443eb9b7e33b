from topo import install_order


def test_1():
    assert install_order({}, "a") == ["a"]


def test_2():
    assert install_order({"app": ["lib"], "lib": ["core"]}, "app") == ["core", "lib", "app"]
