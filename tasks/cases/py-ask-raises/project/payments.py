def withdraw(account, amount):
    if amount > account["balance"]:
        raise ValueError(amount)
    account["balance"] -= amount
