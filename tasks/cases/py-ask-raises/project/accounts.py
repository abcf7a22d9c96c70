def open_account(owner):
    return {"owner": owner, "balance": 0}


def close_account(account, user):
    if user != account["owner"]:
        raise PermissionError(user)
    account["closed"] = True
