def install_order(needs, target):
    """The packages to install for target, each after those it needs."""
    order, seen = [], set()

    def visit(name):
        if name in seen:
            return
        seen.add(name)
        order.append(name)
        for other in needs.get(name, []):
            visit(other)

    visit(target)
    return order
