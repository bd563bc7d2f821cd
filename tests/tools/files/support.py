from tools.files.columns import Options
from tools.files.parse import read_data


def read(content, name="file.csv", **options):
    return read_data(name, content.encode() if isinstance(content, str) else content, Options(**options))


def rows(content, name="file.csv", **options):
    return list(read(content, name, **options).tables[0].rows())


def labels(content, name="file.csv"):
    return [column.label for column in read(content, name).tables[0].columns]
