"""The instructions of a function that we write in LLVM's text."""


class Body:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, instruction: str) -> None:
        """One that has no result."""
        self.lines.append(instruction)

    def emit(self, instruction: str) -> str:
        """Gives the name of its result."""
        name = f"%input{len(self.lines)}"
        self.add(f"{name} = {instruction}")
        return name

    def offset(self, memory: str, offset_bytes: int) -> str:
        return self.emit(f"getelementptr i8, ptr {memory}, i64 {offset_bytes}")
