export interface Message {
  /** Counts the messages in the order in which the user sent them. */
  number: number;
  text: string;
  /** The part of the text whose mentions of files count. */
  mentionedIn: string;
}

/** The messages that wait for the chat to be idle. Those that wait for a turn's next step are the core's. */
export class Backlog {
  #held: Message[] = [];
  #offers: Promise<void>[] = [];

  get held(): readonly Message[] {
    return this.#held;
  }

  hold(message: Message): void {
    this.#held = [...this.#held, message].sort((a, b) => a.number - b.number);
  }

  /** A message has been offered to the running turn. If the turn ends without taking it, it is held. */
  offer(message: Message, taken: Promise<boolean>): void {
    const answered = taken.then((wasTaken) => {
      if (!wasTaken) this.hold(message);
    });
    this.#offers.push(answered);
  }

  async offersAnswered(): Promise<void> {
    await Promise.all(this.#offers.splice(0));
  }

  takeAll(): Message[] {
    return this.#held.splice(0);
  }
}
