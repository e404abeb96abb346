def high():
    return 12
