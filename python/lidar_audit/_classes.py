"""Tells the frameworks' classes by name, so that none of them has to be imported."""


def is_a(value: object, *class_names: str) -> bool:
    return any(base.__name__ in class_names for base in type(value).__mro__)
