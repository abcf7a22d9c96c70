def greet(name):
    message = "Hello, " + name
    return mesage
